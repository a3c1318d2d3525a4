"""A filter and a scorer. Install them beside multidispatch in a package that declares:

[project.entry-points."multidispatch.filters"]
residency = "placement_plugin:keep_data_in_its_region"

[project.entry-points."multidispatch.scorers"]
price = "placement_plugin:cheapest_gpus"

Both run on the controller's event loop for every job and cluster, so they must be quick and do no I/O.
"""

from multidispatch.plugins import ClusterInfo, JobInfo


def keep_data_in_its_region(job: JobInfo, cluster: ClusterInfo) -> str | None:
    """Returns why the cluster must not get the job. The job's user sees these words."""
    region = job.labels.get("example.com/data-region")
    if region and cluster.labels.get("example.com/region") != region:
        return f"the job's data must stay in {region}"
    return None


def cheapest_gpus(job: JobInfo, cluster: ClusterInfo) -> float:
    """Higher is better."""
    price = float(cluster.labels.get("example.com/gpu-price", "10"))
    return -price * job.requests.get("nvidia.com/gpu", 0)
