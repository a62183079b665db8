from glimt.decoding import Generation
from glimt.formula.evaluation import Outcome, judge
from glimt.formula.text import to_formula


def test_an_unfinished_loop_scores_zero_though_its_text_would_compile():
    def outcome(complete):
        generation = Generation(tokens=(5, 5), probabilities=(1.0, 1.0), complete=complete)
        return judge("x x", to_formula(generation, [" x"] * len(generation.tokens)).to_dict())

    assert outcome(complete=True) == Outcome(True, True, 1.0, 1.0)
    assert outcome(complete=False) == Outcome(False, False, 0.0, 0.0)
