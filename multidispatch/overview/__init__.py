"""What people are shown, worked out from the manager's objects alone. No I/O.

Every text in a row has been through `one_line`. `row.as_json()` is what `-o json` prints.
"""
