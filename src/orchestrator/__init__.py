"""Many lanes: the plan, the stages, the schedule, the ledger, the journal and the report."""
