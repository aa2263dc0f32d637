"""The works that the methods cite, and phrases that name a study's measures with their sources."""

from typing import NamedTuple

import pandas as pd

from entrain_core.measures.convergence.curves import VARIABLES
from entrain_core.measures.registry import MEASURES, feature_title
from entrain_core.study.folder import Study
from entrain_core.wording import listed


class Reference(NamedTuple):
    """As cited in the text, and as listed."""

    short: str
    full: str


PRAAT, PARSELMOUTH, CHIU = "Praat", "Parselmouth", "Chiu"
REICHEL_COLE = "Reichel & Cole"
YU, YU_2019 = "Yu, Litman, Ma & Wu", "Yu, Litman & Paletz"
COPASUL, SMITH_WATERMAN = "CoPaSul", "Smith & Waterman"
CR2, DYADIC_ROBUST = "CR2", "Dyadic-robust errors"

REFERENCES = {
    PRAAT: Reference(
        "Boersma & Weenink, 1999",
        "Boersma, P., & Weenink, D. (1999). PRAAT, a system for doing phonetics by computer "
        "(Technical report). Institute of Phonetic Sciences of the University of Amsterdam.",
    ),
    PARSELMOUTH: Reference(
        "Jadoul et al., 2018",
        "Jadoul, Y., Thompson, B., & de Boer, B. (2018). Introducing Parselmouth: A Python "
        "interface to Praat. Journal of Phonetics, 71, 1–15. doi:10.1016/j.wocn.2018.07.001",
    ),
    CHIU: Reference(
        "Chiu, 1994",
        "Chiu, S. (1994). Fuzzy model identification based on cluster estimation. Journal of "
        "Intelligent & Fuzzy Systems, 2(3), 267–278.",
    ),
    REICHEL_COLE: Reference(
        "Reichel & Cole, 2016",
        "Reichel, U. D., & Cole, J. (2016). Entrainment analysis of categorical intonation "
        "representations. Proceedings of Phonetik und Phonologie, Munich.",
    ),
    COPASUL: Reference(
        "Reichel, 2017",
        "Reichel, U. D. (2017). CoPaSul manual: Contour-based, parametric, and superpositional "
        "intonation stylization. arXiv:1612.04765.",
    ),
    SMITH_WATERMAN: Reference(
        "Smith & Waterman, 1981",
        "Smith, T. F., & Waterman, M. S. (1981). Identification of common molecular subsequences. "
        "Journal of Molecular Biology, 147(1), 195–197.",
    ),
    YU_2019: Reference(
        "Yu et al., 2019",
        "Yu, M., Litman, D., & Paletz, S. (2019). Investigating the relationship between "
        "multi-party linguistic entrainment, team characteristics and the perception of team "
        "social outcomes. Proceedings of the 32nd International FLAIRS Conference.",
    ),
    CR2: Reference(
        "Pustejovsky & Tipton, 2018",
        "Pustejovsky, J. E., & Tipton, E. (2018). Small-sample methods for cluster-robust variance "
        "estimation and hypothesis testing in fixed effects models. Journal of Business & Economic "
        "Statistics, 36(4), 672–683.",
    ),
    DYADIC_ROBUST: Reference(
        "Aronow et al., 2015",
        "Aronow, P. M., Samii, C., & Assenova, V. A. (2015). Cluster-robust variance estimation "
        "for dyadic data. Political Analysis, 23(4), 564–577.",
    ),
    YU: Reference(
        "Yu et al., 2021",
        "Yu, M., Litman, D., Ma, S., & Wu, J. (2021). A neural network-based linguistic similarity "
        "measure for entrainment in conversations. arXiv:2109.01924.",
    ),
    # Reichel and Cole list it under Interspeech 2015, with the workshop's page numbers.
    "Gravano et al., as described by Reichel & Cole": Reference(
        "Gravano et al., 2014, as described by Reichel & Cole, 2016",
        "Gravano, A., Beňuš, Š., Levitan, R., & Hirschberg, J. (2014). Three ToBI-based measures "
        "of prosodic entrainment and their correlations with speaker engagement. Proceedings of "
        "the IEEE Spoken Language Technology Workshop.",
    ),
    "Levitan & Hirschberg 2011": Reference(
        "Levitan & Hirschberg, 2011",
        "Levitan, R., & Hirschberg, J. (2011). Measuring acoustic-prosodic entrainment with "
        "respect to multiple levels and dimensions. Proceedings of Interspeech, 3081–3084.",
    ),
    "Kousidis et al. 2008": Reference(
        "Kousidis et al., 2008",
        "Kousidis, S., Dorran, D., Wang, Y., Vaughan, B., Cullen, C., Campbell, D., McDonnell, C., "
        "& Coyle, E. (2008). Towards measuring continuous acoustic feature convergence in "
        "unconstrained spoken dialogues. Proceedings of Interspeech, Brisbane.",
    ),
    "Gonzales, Hancock & Pennebaker 2010": Reference(
        "Gonzales et al., 2010",
        "Gonzales, A. L., Hancock, J. T., & Pennebaker, J. W. (2010). Language style matching as a "
        "predictor of social dynamics in small groups. Communication Research, 37(1), 3–19.",
    ),
    "Nenkova, Gravano & Hirschberg 2008": Reference(
        "Nenkova et al., 2008",
        "Nenkova, A., Gravano, A., & Hirschberg, J. (2008). High frequency word entrainment in "
        "spoken dialogue. Proceedings of the 46th Annual Meeting of the Association for "
        "Computational Linguistics, 169–172.",
    ),
    "Danescu-Niculescu-Mizil et al., as in ConvoKit": Reference(
        "Danescu-Niculescu-Mizil et al., 2012",
        "Danescu-Niculescu-Mizil, C., Lee, L., Pang, B., & Kleinberg, J. (2012). Echoes of power: "
        "Language effects and power differences in social interaction. Proceedings of the 21st "
        "International Conference on World Wide Web, 699–708.",
    ),
    "Duran, Paxton & Fusaroli 2019": Reference(
        "Duran et al., 2019",
        "Duran, N. D., Paxton, A., & Fusaroli, R. (2019). ALIGN: Analyzing linguistic interactions "
        "with generalizable techniques—A Python library. Psychological Methods. "
        "doi:10.1037/met0000206",
    ),
    "Reitter & Moore 2014": Reference(
        "Reitter & Moore, 2014",
        "Reitter, D., & Moore, J. D. (2014). Alignment and task success in spoken dialogue. "
        "Journal of Memory and Language, 76, 29–46.",
    ),
    "Dubuisson Duplessis, pydialign": Reference(
        "Dubuisson Duplessis et al., 2021",
        "Dubuisson Duplessis, G., Langlet, C., Clavel, C., & Landragin, F. (2021). Towards "
        "alignment strategies in human-agent interactions based on measures of lexical "
        "repetitions. Language Resources and Evaluation, 55, 353–388.",
    ),
}


def short(citation: str) -> str:
    """How a work is cited in the text. One that is not listed here is cited as it is named."""
    return REFERENCES[citation].short if citation in REFERENCES else citation


def cite(*citations: str) -> str:
    return f"({'; '.join(map(short, citations))})"


def software(version: str) -> Reference:
    """Entrain itself."""
    title = "Entrain: Measuring entrainment in conversation"
    return Reference("Entrain", f"{title} (Version {version}) [Computer software]. entrain-core.")


def cited_in(text: str, *others: Reference) -> list[Reference]:
    """The works that a text cites, in the order of a reference list."""
    cited = [each for each in REFERENCES.values() if each.short in text]
    return sorted({*cited, *others}, key=lambda each: each.full)


def measured(study: Study, *families: str) -> pd.DataFrame:
    """The rows of the measures that have a value: in these families, or else in all."""
    rows = study.measures.dropna(subset="value")
    return rows[rows["family"].isin(families)] if families else rows


def is_convergence(rows: pd.DataFrame) -> pd.Series:
    """Which rows are Yu et al.'s convergence variables, which several families have."""
    return rows["measure"].isin(VARIABLES)


def features(rows: pd.DataFrame) -> str:
    return listed(map(feature_title, rows["feature"].unique()))


def with_sources(rows: pd.DataFrame) -> str:
    """The measures in some rows, each group of them followed by its source."""
    groups: dict[str, list[str]] = {}
    for name in rows["measure"].unique():
        about = MEASURES[name]
        groups.setdefault(about.citation, []).append(about.title[0].lower() + about.title[1:])
    return "; ".join(
        f"{listed(titles)} {cite(source)}" if source else listed(titles)
        for source, titles in groups.items()
    )
