package io.tarn.trino;

import io.trino.plugin.base.projection.ApplyProjectionUtil;
import io.trino.spi.connector.Assignment;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.Constraint;
import io.trino.spi.connector.ConstraintApplicationResult;
import io.trino.spi.connector.ProjectionApplicationResult;
import io.trino.spi.expression.ConnectorExpression;
import io.trino.spi.expression.Variable;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.statistics.TableStatistics;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Adds what the optimiser pushes into a scan, and what it learns of one. */
abstract class ScanMetadata extends TableMetadata {
    ScanMetadata(Transaction transaction) {
        super(transaction);
    }

    @Override
    public Optional<ConstraintApplicationResult<ConnectorTableHandle>> applyFilter(
            ConnectorSession session, ConnectorTableHandle handle, Constraint constraint) {
        TableHandle scan = (TableHandle) handle;
        TupleDomain<FieldHandle> predicate = scan.narrowed(constraint.getSummary());
        if (predicate.equals(scan.predicate())) {
            return Optional.empty();
        }
        return Optional.of(
                new ConstraintApplicationResult<>(
                        new TableHandle(
                                scan.table(), scan.isTimeTravel(), predicate, scan.fields()),
                        constraint.getSummary(),
                        constraint.getExpression(),
                        false));
    }

    @Override
    public Optional<ProjectionApplicationResult<ConnectorTableHandle>> applyProjection(
            ConnectorSession session,
            ConnectorTableHandle handle,
            List<ConnectorExpression> projections,
            Map<String, ColumnHandle> columns) {
        TableHandle scan = (TableHandle) handle;
        Map<ConnectorExpression, Variable> variables = new HashMap<>();
        Map<FieldHandle, Assignment> assignments = new LinkedHashMap<>();
        for (ConnectorExpression projection : projections) {
            for (ConnectorExpression part :
                    ApplyProjectionUtil.extractSupportedProjectedColumns(projection)) {
                var steps = ApplyProjectionUtil.createProjectedColumnRepresentation(part);
                String name = steps.getVariable().getName();
                FieldHandle field =
                        ((FieldHandle) columns.get(name)).below(steps.getDereferenceIndices());
                Assignment assignment =
                        assignments.computeIfAbsent(
                                field,
                                _ ->
                                        new Assignment(
                                                steps.isVariable()
                                                        ? name
                                                        : name + "#" + field.leaf().id(),
                                                field,
                                                part.getType()));
                variables.put(part, new Variable(assignment.getVariable(), part.getType()));
            }
        }
        if (assignments.keySet().equals(scan.fields())) {
            return Optional.empty();
        }
        return Optional.of(
                new ProjectionApplicationResult<>(
                        new TableHandle(
                                scan.table(),
                                scan.isTimeTravel(),
                                scan.predicate(),
                                Set.copyOf(assignments.keySet())),
                        projections.stream()
                                .map(
                                        projection ->
                                                ApplyProjectionUtil.replaceWithNewVariables(
                                                        projection, variables))
                                .toList(),
                        List.copyOf(assignments.values()),
                        false));
    }

    @Override
    public TableStatistics getTableStatistics(
            ConnectorSession session, ConnectorTableHandle handle) {
        return transaction.statistics((TableHandle) handle);
    }
}
