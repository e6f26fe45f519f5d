"""What every flow runs on: scheduling, Prefect tasks, signals and progress."""
