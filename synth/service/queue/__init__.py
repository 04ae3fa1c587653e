"""Stores jobs and hands their tasks to workers."""
