"""The parts of the format that describe restrictions, meta-covariates and networks."""

from bsur._model.meta import MetaDesign
from bsur._model.network import NetworkDesign
from bsur._model.restrictions import Coefficient, Restriction
from bsur._saving.archive import Record


def describe_restriction(restriction: Restriction) -> Record:
    terms = [
        {"candidate": key.candidate, "term": key.term, "response": key.response, "weight": weight}
        for key, weight in restriction.weights.items()
    ]
    return {"text": restriction.text, "terms": terms, "value": restriction.value}


def restore_restriction(record: Record) -> Restriction:
    weights = {
        Coefficient(term["candidate"], term["term"], term["response"]): term["weight"]
        for term in record["terms"]
    }
    return Restriction(record["text"], weights, record["value"])


def describe_meta(meta: MetaDesign) -> Record:
    return {
        "terms": meta.terms,
        "values": meta.values,
        "method": meta.method,
        "theta_sd": meta.theta_sd,
        "fixed_theta": meta.theta,
        "hotspots": meta.hotspots,
        "pi": meta.pi and list(meta.pi),
    }


def restore_meta(record: Record) -> MetaDesign:
    return MetaDesign(
        terms=record["terms"],
        values=record["values"],
        method=record["method"],
        theta_sd=record["theta_sd"],
        theta=record["fixed_theta"],
        hotspots=record["hotspots"],
        pi=record["pi"] and tuple(record["pi"]),
    )


def describe_network(network: NetworkDesign) -> Record:
    return {
        "names": list(network.networks),
        "values": list(network.networks.values()),
        "fixed": network.fixed,
    }


def restore_network(record: Record) -> NetworkDesign:
    return NetworkDesign(dict(zip(record["names"], record["values"], strict=True)), record["fixed"])
