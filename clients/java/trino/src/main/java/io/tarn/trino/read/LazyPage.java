package io.tarn.trino.read;

import io.tarn.client.TarnException;
import io.tarn.trino.ConnectorGuard;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.connector.SourcePage;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;

/**
 * A page whose blocks are read and converted only if Trino asks, and only for the rows that it
 * still wants.
 */
final class LazyPage implements SourcePage {
    private final String path;
    private final SourcePage stored;
    private final List<Function<SourcePage, Block>> outputs;
    private final Block[] blocks;

    LazyPage(String path, SourcePage stored, List<Function<SourcePage, Block>> outputs) {
        this.path = path;
        this.stored = stored;
        this.outputs = outputs;
        this.blocks = new Block[outputs.size()];
    }

    @Override
    public int getPositionCount() {
        return stored.getPositionCount();
    }

    @Override
    public int getChannelCount() {
        return blocks.length;
    }

    @Override
    public long getSizeInBytes() {
        return stored.getSizeInBytes();
    }

    @Override
    public long getRetainedSizeInBytes() {
        return stored.getRetainedSizeInBytes();
    }

    @Override
    public void retainedBytesForEachPart(ObjLongConsumer<Object> consumer) {
        stored.retainedBytesForEachPart(consumer);
    }

    @Override
    public Block getBlock(int channel) {
        if (blocks[channel] == null) {
            try {
                blocks[channel] = outputs.get(channel).apply(stored);
            } catch (RuntimeException error) {
                throw ConnectorGuard.translate(TarnException.reading(path, error));
            }
        }
        return blocks[channel];
    }

    @Override
    public Page getPage() {
        Block[] all = new Block[blocks.length];
        Arrays.setAll(all, this::getBlock);
        return new Page(getPositionCount(), all);
    }

    @Override
    public void selectPositions(int[] positions, int offset, int size) {
        stored.selectPositions(positions, offset, size);
        Arrays.setAll(
                blocks,
                i -> blocks[i] == null ? null : blocks[i].getPositions(positions, offset, size));
    }
}
