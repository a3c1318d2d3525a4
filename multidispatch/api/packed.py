"""Whole objects, kept small enough to cache by the hundred thousand."""

from typing import Self

import orjson
import zstandard

from multidispatch.api.names import LAST_APPLIED
from multidispatch.api.resources import Json

# One object is too short to compress well alone, so zstd is primed with what API servers and Kueue write into
# most of them. Nothing packed leaves the process, so this text can change freely.
_BOILERPLATE = """
{"kind":"Job","apiVersion":"batch/v1","metadata":{"name":"","namespace":"","uid":"","resourceVersion":"",
"generation":1,"creationTimestamp":"","labels":{"kueue.x-k8s.io/multikueue-origin":"multikueue",
"kueue.x-k8s.io/prebuilt-workload-name":"job-","kueue.x-k8s.io/queue-name":""},"annotations":{
"multidispatch.dev/source":"","multidispatch.dev/record":""}},"spec":{"parallelism":1,"completions":1,
"backoffLimit":6,"selector":{"matchLabels":{"batch.kubernetes.io/controller-uid":""}},"manualSelector":false,
"template":{"metadata":{"labels":{"kueue.x-k8s.io/cluster-queue-name":"","kueue.x-k8s.io/podset":"main"}}},
"completionMode":"NonIndexed","suspend":true,"podReplacementPolicy":"TerminatingOrFailed",
"managedBy":"kueue.x-k8s.io/multikueue"},"status":{"conditions":[{"type":"Suspended","status":"False",
"lastProbeTime":"","reason":"JobResumed","message":"Job resumed"}],"startTime":"","active":1,"terminating":0,
"uncountedTerminatedPods":{},"ready":1}}
{"apiVersion":"kueue.x-k8s.io/v1beta2","kind":"Workload","metadata":{"creationTimestamp":"",
"finalizers":["kueue.x-k8s.io/resource-in-use"],"labels":{"kueue.x-k8s.io/job-uid":""},
"ownerReferences":[{"apiVersion":"batch/v1","blockOwnerDeletion":true,"controller":true,"kind":"Job",
"name":""}]},"spec":{"active":true,"podSets":[{"count":1,"name":"main","template":{"metadata":{
"labels":{"batch.kubernetes.io/job-name":""}},"spec":{"containers":[{"image":"",
"imagePullPolicy":"IfNotPresent","resources":{"requests":{"cpu":"","memory":""},"limits":{
"nvidia.com/gpu":""}},"terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File"}],
"dnsPolicy":"ClusterFirst","nodeSelector":{},"restartPolicy":"Never","schedulerName":"default-scheduler",
"securityContext":{},"terminationGracePeriodSeconds":30}},"topologyRequest":{
"podIndexLabel":"batch.kubernetes.io/job-completion-index"}}],"priority":0,"queueName":""},
"status":{"admission":{"clusterQueue":"","podSetAssignments":[{"count":1,"flavors":{},"resourceUsage":{}}]},
"admissionChecks":[{"state":"Pending"}],"clusterName":"","nominatedClusterNames":[],"resourceRequests":[],
"conditions":[{"lastTransitionTime":"","message":"Quota reserved in ClusterQueue ","observedGeneration":1,
"reason":"QuotaReserved","status":"True","type":"QuotaReserved"},{"message":"The workload is admitted",
"reason":"Admitted","type":"PodsReady"},{"message":"couldn't assign flavors to pod set main:
 insufficient unused quota for cpu in flavor , 1 more needed","reason":"Pending","status":"False"}]}}
"""
_PRIMER = zstandard.ZstdCompressionDict(
    _BOILERPLATE.replace("\n", "").encode(), dict_type=zstandard.DICT_TYPE_RAWCONTENT
)
_PRIMER.precompute_compress(level=1)

# Setting one up costs more than using it. They are for the event loop's thread only.
_compress = zstandard.ZstdCompressor(level=1, dict_data=_PRIMER).compress
_decompress = zstandard.ZstdDecompressor(dict_data=_PRIMER).decompress


class Packed(bytes):
    """An object as compressed JSON: a small fraction of the memory of its dictionary, and immutable."""

    __slots__ = ()

    @classmethod
    def of(cls, raw: Json) -> Self:
        """Leaves out the two records of who wrote what, which are large and never follow a job."""
        metadata = raw["metadata"].copy()
        metadata.pop("managedFields", None)
        if LAST_APPLIED in metadata.get("annotations", {}):
            metadata["annotations"] = metadata["annotations"].copy()
            del metadata["annotations"][LAST_APPLIED]
        return cls(_compress(orjson.dumps(raw | {"metadata": metadata})))

    def unpack(self) -> Json:
        raw: Json = orjson.loads(_decompress(self))
        return raw
