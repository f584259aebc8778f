"""Parts of results as JSON values and plain arrays, and back. Nothing is pickled."""

from collections.abc import Hashable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from infoscape.data.columns import Array, Column
from infoscape.data.dataset import Dataset
from infoscape.estimators.choice import ESTIMATORS
from infoscape.results.details import Details


def encode_name(name: Any) -> Any:
    if isinstance(name, tuple):
        return [encode_name(part) for part in name]
    name = name.item() if isinstance(name, np.generic) else name
    return name if name is None or isinstance(name, str | int | float) else str(name)


def decode_name(name: Any) -> Hashable:
    return tuple(map(decode_name, name)) if isinstance(name, list) else name


def _encode_mapping(mapping: Mapping[Hashable, Any]) -> list[Any]:
    """As pairs, since JSON would turn every key into text."""
    return [[encode_name(name), value] for name, value in mapping.items()]


def _decode_mapping(pairs: list[Any]) -> dict[Hashable, Any]:
    return {decode_name(name): value for name, value in pairs}


def encode_details(details: Details) -> dict[str, Any]:
    parameters = asdict(details.estimator).items()
    return {
        "estimator": type(details.estimator).__name__.lower(),
        "parameters": {key: _encode_mapping(value) if isinstance(value, dict) else value for key, value in parameters},
        "base": details.base,
        "rows": details.rows,
        "kinds": _encode_mapping(details.kinds),
        "left_out": _encode_mapping(details.left_out),
        "notes": list(details.notes),
    }


def decode_details(encoded: dict[str, Any]) -> dict[str, Any]:
    parameters = {
        key: _decode_mapping(value) if isinstance(value, list) else value
        for key, value in encoded["parameters"].items()
    }
    return {
        "estimator": ESTIMATORS[encoded["estimator"]](**parameters),
        "base": encoded["base"],
        "rows": encoded["rows"],
        "kinds": _decode_mapping(encoded["kinds"]),
        "left_out": _decode_mapping(encoded["left_out"]),
        "notes": tuple(encoded["notes"]),
    }


def encode_dataset(dataset: Dataset) -> tuple[dict[str, Any], dict[str, Array]]:
    columns, numbers = [], [np.empty(0)]
    for column in dataset.columns:
        entry = {"name": encode_name(column.name), "kind": column.kind, "n_levels": len(column.levels)}
        if column.is_ordered:
            numbers.append(column.levels)
        else:
            entry["labels"] = [encode_name(level) for level in column.levels]
        if column.edges is not None:
            entry["n_edges"] = len(column.edges)
            numbers.append(column.edges)
        columns.append(entry)
    arrays = {"codes": np.stack([column.codes for column in dataset.columns]), "numbers": np.concatenate(numbers)}
    description = {"columns": columns, "is_summary": dataset.is_summary}
    return description, arrays if dataset.weights is None else {**arrays, "weights": dataset.weights}


def decode_dataset(description: dict[str, Any], arrays: dict[str, Array]) -> Dataset:
    columns, numbers = [], arrays["numbers"]
    for entry, codes in zip(description["columns"], arrays["codes"], strict=True):
        edges = None
        if "labels" in entry:
            levels = np.array(entry["labels"], object)
        else:
            levels, numbers = np.split(numbers, [entry["n_levels"]])
        if "n_edges" in entry:
            edges, numbers = np.split(numbers, [entry["n_edges"]])
        columns.append(Column(decode_name(entry["name"]), entry["kind"], codes, levels, "labels" in entry, edges))
    return Dataset(tuple(columns), arrays.get("weights"), is_summary=description["is_summary"])
