"""The four steps of a job: plan, fit a trial, make a shard, assemble."""
