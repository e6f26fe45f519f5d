// The whole workspace at a glance.
import { get } from "./api.js";
import { bars, figure, histogram, ranked } from "./charts.js";
import { card, fill, h } from "./dom.js";
import { checkName, count, dollars, sum, words } from "./format.js";
import { rejectedCard } from "./videos.js";

export async function overviewPage() {
  const seen = await get("overview");
  const element = h(".page", overview(seen));
  // A large workspace is shown as it was last read, until it has been read again.
  if (seen.stale) get("overview", { wait: true }).then((renewed) => fill(element, overview(renewed)));
  return { element };
}

function overview(seen) {
  const { funnel, streaming_funnel: streaming, states, length_edges_s: edges } = seen;
  const accepted = funnel.accepted + streaming.accepted;
  const costs = Object.entries(seen.cost_by_stage).map(([stage, spent]) => [stage, spent.cost_usd]);
  const spans = [...edges, Infinity].map(
    (_, bin) => (funnel.accepted_by_span[bin] ?? 0) + (streaming.accepted_by_span[bin] ?? 0),
  );
  const where = `${seen.workspace} · read at ${new Date(seen.read_at).toLocaleTimeString()}`;
  const passed = ({ old_gate }) =>
    `passed the gate${old_gate ? `, ${count(old_gate)} only the old one` : ""}`;
  const unsettled = [
    seen.unconfirmed_usd && `up to ${dollars(seen.unconfirmed_usd)} more for those that never returned`,
    seen.batch_reserved_usd && `up to ${dollars(seen.batch_reserved_usd)} more for unfinished Batch jobs`,
  ].filter(Boolean);
  const start = h("a.button.primary", { href: "#/queue" }, "Start reviewing");
  return [
    h(".row.spread", h("", h("h1", "Overview"), h("p.muted", where)), start),
    h(
      ".figures",
      figure(count(states.done ?? 0), "videos done", `of ${count(sum(states))}`),
      seen.imported > 0 && figure(count(seen.imported), "imported label sets"),
      figure(count(funnel.accepted), "questions", passed(funnel)),
      figure(count(streaming.accepted), "streaming questions", passed(streaming)),
      figure(
        dollars(seen.cost_usd),
        "spent",
        [`${count(seen.requests)} model requests`, ...unsettled].join("; "),
      ),
      figure(accepted ? dollars((1000 * seen.cost_usd) / accepted) : "–", "per 1,000 questions"),
    ),
    h(
      ".charts",
      card("Video funnel", bars(videoRows(states, seen.causes))),
      card("Question funnel", bars(funnelRows(funnel))),
      card("Task mix", bars(ranked(funnel.accepted_by_task))),
      card("Video durations", histogram(seen.durations, edges, "visual")),
      card("Evidence spans, first clue to last", histogram(spans, edges, "audio")),
      card("Cost by stage", bars(ranked(Object.fromEntries(costs), "", String), dollars)),
      streaming.drafts > 0 && card("Streaming funnel", bars(funnelRows(streaming))),
      streaming.accepted > 0 && card("Streaming task mix", bars(ranked(streaming.accepted_by_task))),
    ),
    states.rejected > 0 && [
      h(
        ".row.spread",
        h("h2", "Rejected videos"),
        h("a", { href: "#/videos?state=rejected" }, `All ${count(states.rejected)}`),
      ),
      h(".gallery", seen.rejected.map(rejectedCard)),
    ],
  ];
}

function losses(counts, name) {
  return ranked(counts, "bad", (key) => `− ${name(key)}`);
}

function optional(label, value, kind) {
  return value ? [[label, value, kind]] : [];
}

// As in `status`, a rejected video counts under each of its reasons.
function videoRows(states, causes) {
  const stopped = (state, kind) => [
    ...optional(`− ${words(state)}`, states[state], kind),
    ...ranked(causes[state], `${kind}.part`, (cause) => `\u2003${words(cause)}`),
  ];
  return [
    ["Found", sum(states)],
    ...stopped("rejected", "bad"),
    ...stopped("failed", "warn"),
    ...stopped("pending", "warn"),
    ["Done", states.done ?? 0, "good"],
  ];
}

function funnelRows(funnel) {
  return [
    ...optional("Clues", funnel.clues),
    ["Drafts", funnel.drafts],
    ...optional("+ Repairs", funnel.repairs),
    ...losses(funnel.rejections, checkName),
    ...optional("− Not checked", funnel.errors, "warn"),
    ["Passed", funnel.accepted, "good"],
  ];
}
