from multidispatch.api.resources import CONFIG_MAPS, SECRETS
from multidispatch.dispatch.supplies import referenced


def test_every_way_in_which_a_pod_names_its_configuration():
    container = {
        "name": "secret",
        "envFrom": [{"configMapRef": {"name": "c1"}}, {"secretRef": {"name": "s1"}}],
        "env": [
            {"name": "A", "valueFrom": {"configMapKeyRef": {"name": "c2", "key": "a"}}},
            {"name": "B", "valueFrom": {"secretKeyRef": {"name": "s2", "key": "b"}}},
        ],
    }
    volumes = [
        {"configMap": {"name": "c3"}},
        {"secret": {"secretName": "s3"}},
        {"projected": {"sources": [{"secret": {"name": "s4"}}, {"configMap": {"name": "kube-root-ca.crt"}}]}},
        {"csi": {"nodePublishSecretRef": {"name": "s5"}}},
        {"azureFile": {"secretName": "s6"}},
    ]
    spec = {"initContainers": [container], "volumes": volumes, "imagePullSecrets": [{"name": "s7"}, {}]}
    template = {"metadata": {"labels": {"secret": "no", "name": "no"}}, "spec": spec}
    assert set(referenced([{"name": "main", "template": template}])) == {
        *((CONFIG_MAPS, f"c{number}") for number in range(1, 4)),
        *((SECRETS, f"s{number}") for number in range(1, 8)),
    }
