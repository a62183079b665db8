// The one reply that a receipt's windows agree on: a port of glimt/receipt/vqa/replies.py.

import { replies as constants } from "../constants.js";

const {
  FADING,
  FIRM,
  LEAST_AGREED,
  LEAST_VOTE,
  OF_ALL_ROWS,
  OF_THE_HEAD,
  SPANS_WINDOWS,
  WITHHELD,
} = constants;

const surest = (replies) => replies.reduce((a, b) => (b.confidence > a.confidence ? b : a));
const withheld = (reply) => ({ ...reply, answer: null, warnings: [WITHHELD] });
const reading = ({ value, answer }) =>
  `${value ?? ""}${answer}`.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

const isVote = ({ answer, confidence }) => answer && confidence > LEAST_VOTE;

/** Whether these replies, from windows that show every line twice, leave no need for more. */
export function isSettled(replies) {
  const votes = replies.filter(isVote);
  const isFirm = votes.filter((each) => each.confidence > FIRM).length > 1;
  return isFirm && new Set(votes.map(reading)).size === 1;
}

export function agreed(replies) {
  if (replies.length === 1) return replies[0];
  if (OF_ALL_ROWS.includes(replies[0].family))
    return { ...replies[0], answer: null, confidence: 0, warnings: [SPANS_WINDOWS] };
  const votes = replies.filter(isVote);
  if (!votes.length) {
    const doubted = replies.filter((each) => each.warnings.length || each.answer);
    const best = surest(doubted.length ? doubted : replies);
    return best.answer ? withheld(best) : best;
  }
  const weights = new Map();
  for (const each of votes) {
    const fading = OF_THE_HEAD.includes(each.family) ? FADING : 1;
    const weight = each.confidence * fading ** (replies.indexOf(each) - replies.indexOf(votes[0]));
    weights.set(reading(each), (weights.get(reading(each)) ?? 0) + weight);
  }
  const most = Math.max(...weights.values());
  const best = surest(votes.filter((each) => weights.get(reading(each)) === most));
  const share = most / [...weights.values()].reduce((a, b) => a + b);
  const reply = { ...best, confidence: best.confidence * share };
  return share < constants.MAJORITY || reply.confidence < LEAST_AGREED ? withheld(reply) : reply;
}
