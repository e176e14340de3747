"""From P-values to E-values, and which hits and domains are reported and included, by HMMER's rules."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Literal

from viterbio.errors import ModelError, ViterbioError
from viterbio.profiles.hits import Domain, Hit


@dataclass(frozen=True, kw_only=True)
class Thresholds:
    """What is reported, and what of that is included as significant.

    A score, in bits, takes the place of its E-value, and `cutoff` takes the place of them all.

    Attributes
    ----------
    evalue, score
        To report a hit: HMMER's -E and -T.
    domain_evalue, domain_score
        To report a domain of a reported hit: --domE, which is a conditional E-value, and --domT.
    include_evalue, include_score, include_domain_evalue, include_domain_score
        To include them: --incE, --incT, --incdomE and --incdomT.
    cutoff
        Which of each profile's own pairs of scores to use: --cut_ga, --cut_tc or --cut_nc.
    comparisons
        What a P-value is multiplied by to give an E-value: -Z. By default the number of sequences in a
        search, and of profiles in a scan. For nucleotide profiles it is the size of the search in megabases.
    domain_comparisons
        The same for conditional E-values: --domZ. By default the number of hits reported for the query.
    """

    evalue: float = 10.0
    score: float | None = None
    domain_evalue: float = 10.0
    domain_score: float | None = None
    include_evalue: float = 0.01
    include_score: float | None = None
    include_domain_evalue: float = 0.01
    include_domain_score: float | None = None
    cutoff: Literal["GA", "TC", "NC"] | None = None
    comparisons: float | None = None
    domain_comparisons: float | None = None

    def __post_init__(self) -> None:
        if self.cutoff not in (None, "GA", "TC", "NC"):
            raise ViterbioError(f"cutoff must be 'GA', 'TC' or 'NC', not {self.cutoff!r}")
        for field in fields(self):
            name, value, is_score = field.name, getattr(self, field.name), field.name.endswith("score")
            if name == "cutoff" or (value is None and field.default is None):
                continue
            if not (isinstance(value, Real) and math.isfinite(value) and (is_score or float(value) > 0)):
                raise ViterbioError(f"{name} must be a number{'' if is_score else ' above 0'}, not {value!r}")

    def least_scores(self, name: str, cutoffs: Mapping[str, tuple[float, float]]) -> tuple[float, float]:
        """Return the scores that `cutoff` asks of a sequence and a domain, from the profile `name`'s."""
        if self.cutoff is None or self.cutoff not in cutoffs:
            raise ModelError(
                f"profile {name!r} has no {self.cutoff} cutoff. "
                f"Give it a {self.cutoff} line, or use an E-value or score threshold"
            )
        return cutoffs[self.cutoff]


DEFAULTS = Thresholds()


def report(hits: Iterable[Hit], comparisons: float, thresholds: Thresholds) -> list[Hit]:
    """Return those hits of one query that are reported, best first, with their E-values and flags set."""
    comparisons = thresholds.comparisons or comparisons
    reported = []
    for hit in hits:
        hit.evalue = math.exp(hit.log_p) * comparisons
        is_reported, is_included = _judge_hit(hit, thresholds)
        if hit.is_locus:
            is_reported, is_included = _judge_locus(hit, thresholds, is_reported, is_included)
        if is_reported:
            hit.included = is_included
            reported.append(hit)
    domain_comparisons = thresholds.domain_comparisons or len(reported)
    for hit in (hit for hit in reported if not hit.is_locus):
        for domain in hit.domains:
            chance = math.exp(domain.log_p)
            domain.evalue, domain.conditional_evalue = chance * comparisons, chance * domain_comparisons
            domain.reported, is_included = _judge_domain(hit, domain, thresholds)
            domain.included = is_included and hit.included
        if len(hit.domains) > 1:
            _hide_repeats(hit.domains)
    # HMMER ranks by whichever measure decides inclusion.
    by_score = thresholds.cutoff is not None or thresholds.include_score is not None
    return sorted(
        reported,
        key=lambda hit: (
            -hit.score_bits if by_score else hit.log_p,
            *(hit.target.name, hit.profile.name, hit.target.number, hit.profile.number, hit.strand),
            [domain.start for domain in hit.domains[:1]],
        ),
    )


def may_be_reported(thresholds: Thresholds, hit: Hit, comparisons: float) -> bool:
    """Return whether a protein passes after so many comparisons. More can only count against it."""
    hit.evalue = math.exp(hit.log_p) * (thresholds.comparisons or comparisons)
    return _judge_hit(hit, thresholds)[0]


def _judge_hit(hit: Hit, limits: Thresholds) -> tuple[bool, bool]:
    if limits.cutoff:
        passes = hit.score_bits >= limits.least_scores(hit.profile.name, hit.profile.cutoffs)[0]
        return passes, passes
    return (
        _passes(hit.evalue, hit.score_bits, limits.evalue, limits.score),
        _passes(hit.evalue, hit.score_bits, limits.include_evalue, limits.include_score),
    )


def _judge_locus(hit: Hit, limits: Thresholds, is_reported: bool, is_included: bool) -> tuple[bool, bool]:
    """A locus is its one domain, so thresholds for domains that were changed apply to it as well."""
    evalue, score, (domain,) = hit.evalue, hit.score_bits, hit.domains
    if not limits.cutoff:
        if (given := (limits.domain_evalue, limits.domain_score)) != (DEFAULTS.domain_evalue, None):
            is_reported &= _passes(evalue, score, *given)
        if (given := (limits.include_domain_evalue, limits.include_domain_score)) != (
            DEFAULTS.include_domain_evalue,
            None,
        ):
            is_included &= _passes(evalue, score, *given)
    domain.evalue = domain.conditional_evalue = evalue
    domain.reported, domain.included = is_reported, is_included
    return is_reported, is_included


def _judge_domain(hit: Hit, domain: Domain, limits: Thresholds) -> tuple[bool, bool]:
    evalue, score = domain.conditional_evalue, domain.score_bits
    if limits.cutoff:
        passes = score >= limits.least_scores(hit.profile.name, hit.profile.cutoffs)[1]
        return passes, passes
    return (
        _passes(evalue, score, limits.domain_evalue, limits.domain_score),
        _passes(evalue, score, limits.include_domain_evalue, limits.include_domain_score),
    )


def _passes(evalue: float, score: float, greatest_evalue: float, least_score: float | None) -> bool:
    return bool(evalue <= greatest_evalue if least_score is None else score >= least_score)


def _hide_repeats(domains: list[Domain]) -> None:
    """Overlapping envelopes can arrive at one alignment, which is then shown once, with its best score."""
    seen = set()
    for domain in sorted(domains, key=lambda domain: -domain.score_bits):
        if (domain.start, domain.end) in seen:
            domain.reported = domain.included = False
        seen.add((domain.start, domain.end))
