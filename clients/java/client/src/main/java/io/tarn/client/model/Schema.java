package io.tarn.client.model;

/** A schema, with its folder. */
public record Schema(long id, String name, String path) {}
