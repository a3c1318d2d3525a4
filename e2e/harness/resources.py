"""Addressing an object of any kind."""

from multidispatch.api.resources import Resource
from multidispatch.kinds.registry import plural_of


def resource_of(body):
    return Resource(body["apiVersion"], body["kind"], plural_of(body["kind"]))
