"""The public Python API: what a plug-in may import. Every other module is internal."""

from multidispatch.api.resources import Resource
from multidispatch.kinds.base import Kind, Result
from multidispatch.placement.request import ClusterInfo, JobInfo

__all__ = ["ClusterInfo", "JobInfo", "Kind", "Resource", "Result"]
