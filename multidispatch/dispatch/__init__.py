"""The decision for each job, and the reconcilers that carry it out."""
