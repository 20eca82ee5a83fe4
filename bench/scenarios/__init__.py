"""Each module is a group of scenarios: `lakes` names the prepared lakes that it needs, and `measure` runs it."""
