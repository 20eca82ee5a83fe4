package io.tarn.client.write;

import io.tarn.client.model.Type;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.HexFormat;
import java.util.Locale;

/** A partition's value as DuckDB prints it, and so as a folder's name has it. */
final class FolderText {
    /** The powers of ten that DuckDB prints without an exponent. */
    private static final int LEAST_PLAIN = -4;

    private static final int GREATEST_PLAIN = 15;

    private FolderText() {}

    /** Takes the wire form of a value that is not NULL. */
    static String of(Type type, String wire) {
        return switch (type.kind()) {
            case BLOB -> blob(HexFormat.of().parseHex(wire));
            case FLOAT32, FLOAT64 -> wire.matches("-?(inf|nan|0\\.0)") ? wire : number(type, wire);
            case DECIMAL ->
                    type.precision() == type.scale() ? wire.replaceFirst("0\\.", ".") : wire;
            default -> wire;
        };
    }

    private static String blob(byte[] bytes) {
        StringBuilder text = new StringBuilder();
        for (byte part : bytes) {
            boolean isPlain = part >= ' ' && part <= '~' && "\\'\"".indexOf(part) < 0;
            text.append(isPlain ? String.valueOf((char) part) : String.format("\\x%02X", part));
        }
        return text.toString();
    }

    private static String number(Type type, String wire) {
        BigDecimal number = shortest(type.kind() == Type.Kind.FLOAT32, wire).stripTrailingZeros();
        int exponent = number.precision() - number.scale() - 1;
        if (exponent >= LEAST_PLAIN && exponent <= GREATEST_PLAIN) {
            return number.setScale(Math.max(1, number.scale())).toPlainString();
        }
        return number.movePointLeft(exponent).stripTrailingZeros().toPlainString()
                + String.format(Locale.ROOT, "e%+03d", exponent);
    }

    /** Java's own text may have more digits than it takes to tell a number from its neighbours. */
    private static BigDecimal shortest(boolean isSingle, String wire) {
        double value = isSingle ? Float.parseFloat(wire) : Double.parseDouble(wire);
        for (int digits = 1; ; digits++) {
            BigDecimal rounded =
                    new BigDecimal(value, new MathContext(digits, RoundingMode.HALF_EVEN));
            String text = rounded.toString();
            if ((isSingle ? Float.parseFloat(text) : Double.parseDouble(text)) == value) {
                return rounded;
            }
        }
    }
}
