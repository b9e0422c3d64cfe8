"""Answers for the YAML tests from libyaml, which Salt reads and writes with. JSON in, JSON out."""
import json
import re
import sys

import yaml


class Loader(yaml.CSafeLoader):
    """With the rules that Salt documents: no repeated keys, no octal, no dates."""

    def construct_mapping(self, node, deep=False):
        is_mapping = isinstance(node, yaml.MappingNode)
        own = [self.construct_object(key, True) for key, _ in node.value if not key.tag.endswith(":merge")] if is_mapping else []
        if len(set(own)) < len(own):
            raise ValueError("repeated key")
        return super().construct_mapping(node, deep)


def integer(loader, node):
    text = loader.construct_scalar(node)
    return int(text.replace("_", "")) if re.fullmatch(r"0[0-9_]*", text) else loader.construct_yaml_int(node)


Loader.add_constructor("tag:yaml.org,2002:int", integer)
Loader.add_constructor("tag:yaml.org,2002:timestamp", Loader.construct_scalar)


def load(text):
    try:
        return repr(yaml.load(text, Loader))
    except (yaml.YAMLError, ValueError, TypeError, IndexError, KeyError) as error:
        return {"error": str(error)}


def dump(literal, options):
    value = eval(literal, {"inf": float("inf"), "nan": float("nan")})
    return yaml.dump(value, Dumper=yaml.CSafeDumper, **options)


json.dump([load(job) if isinstance(job, str) else dump(*job) for job in json.load(sys.stdin)], sys.stdout)
