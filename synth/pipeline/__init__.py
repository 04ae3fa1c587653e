"""The five steps of a job: plan, fit a trial, schedule, make a shard, assemble."""
