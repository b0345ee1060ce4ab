"""Case results, written as one letter per trial: passed, failed or skipped."""

from evalctl.scores.cases import Case, summarize_case
from evalctl.scores.trial import Check, Grade, TrialError

GRADES = {
    "P": Grade(outcome="passed", checks=(Check(scorer="sum", ok=True),)),
    "F": Grade(outcome="failed", checks=(Check(scorer="sum", ok=False, findings=({"why": "wrong"},)),)),
    "S": Grade(outcome="skipped", error=TrialError("E_AGENT_FAILED", "down")),
}


def case_result(trials, id="case", tags=(), critical=False, inputs="i", grading="g"):
    case = Case(id=id, tags=tuple(tags), critical=critical, inputs=inputs, grading=grading)
    return summarize_case(case, [GRADES[letter] for letter in trials])
