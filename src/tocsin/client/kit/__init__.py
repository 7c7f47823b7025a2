"""The executor kit: serves plain functions as `ExecutorService`."""
