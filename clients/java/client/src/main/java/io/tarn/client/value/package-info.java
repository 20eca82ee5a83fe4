/**
 * The library's own representation of values, independent of any engine. An engine converts its own
 * to and from these; null is NULL.
 *
 * <ul>
 *   <li>{@code Boolean}, {@code Float} and {@code Double} are themselves.
 *   <li>{@code Long} holds the integers that fit it, dates in days, {@code time_ns} and {@code
 *       timestamp_ns} in nanoseconds, and the other times and timestamps in microseconds. The
 *       largest value of a date's 32 bits, or of a timestamp's 64, is infinity, and its negation is
 *       -infinity.
 *   <li>{@code BigDecimal} holds decimals, at their type's scale, {@code uint64} and the 128-bit
 *       integers.
 *   <li>{@code byte[]} holds text, JSON, blobs, UUIDs and geometries.
 *   <li>{@link Interval}, {@link ZonedTime} and {@link Variant} hold what they are named for.
 *   <li>{@code List} holds a list's items, a struct's fields, and a map's entries, each a list of
 *       key and value.
 * </ul>
 */
package io.tarn.client.value;
