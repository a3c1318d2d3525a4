"""Counting requests in an API server's audit log."""

import json


class Audit:
    """Reads what a cluster logs from now on."""

    def __init__(self, cluster):
        self._path = cluster.audit_log
        self._start = self._path.stat().st_size

    def requests(self, user="multidispatch"):
        """Each finished request by the user, as (verb, resource, status). Watches are left out."""
        with self._path.open("rb") as log:
            log.seek(self._start)
            events = [json.loads(line) for line in log if line.endswith(b"\n")]
        return [
            (event["verb"], event.get("objectRef", {}).get("resource", ""), event["responseStatus"]["code"])
            for event in events
            if event["verb"] != "watch" and user in event["user"].get("username", "")
        ]

    def for_jobs(self, user="multidispatch"):
        """Without the health probe, which has no resource and does not depend on the number of jobs."""
        return [request for request in self.requests(user) if request[1]]
