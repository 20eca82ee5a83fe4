package io.tarn.client.write;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class KeySyntaxTest {
    @Test
    void keysAreReadAsUsersTypeThem() {
        assertEquals(
                List.of("\"a,b\"", "year(\"ts\")", "bucket(4, \"é\")", "bucket(4, \"x y\")"),
                KeySyntax.split(" \"a,b\" , YEAR( ts ),bucket(é,4),\n bucket(4, `x y`), ").stream()
                        .map(key -> KeySyntax.partitionKey(key).toString())
                        .toList());
        assertEquals(
                "\"id\" DESC NULLS FIRST", KeySyntax.sortKey("id  desc nulls First").toString());
    }

    @Test
    void sizesBecomeBytes() {
        assertEquals(
                Map.of("target_file_size", "1610612736", "parquet_row_group_size_bytes", "2000"),
                OptionValues.normalise(
                        Map.of(
                                "Target_File_Size",
                                "1.5 GiB",
                                "parquet_row_group_size_bytes",
                                "2kb")));
    }
}
