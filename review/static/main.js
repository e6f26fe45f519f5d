// Shows the page that the address names.
import { fill, h, mayLeave, toast } from "./dom.js";
import { bindKeys, showKeys } from "./keys.js";
import { chooseReviewer, showReviewer } from "./reviewer.js";

// Each gives its element, and may give keys(), shown(), leave() and `unsaved`.
const PAGES = {
  "": async (values) => (await import("./overview.js")).overviewPage(values),
  videos: async (values) => (await import("./videos.js")).videosPage(values),
  video: async (values) => (await import("./videos.js")).videoPage(values),
  queue: async (values) => (await import("./queue.js")).queuePage(values),
  answer: async (values) => (await import("./answer.js")).answerPage(values),
  agreement: async (values) => (await import("./agreement.js")).agreementPage(values),
};
let showing = {};
let visits = 0;

async function route() {
  const visit = ++visits;
  const [path, search] = location.hash.slice(2).split("?");
  const name = Object.hasOwn(PAGES, path) ? path : "";
  const values = Object.fromEntries(new URLSearchParams(search));
  showing.leave?.();
  showing = {};
  bindKeys(() => ({}));
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = [name, `${name}s`].includes(link.dataset.page) ? "page" : null;
  }
  const page = await PAGES[name](values).catch((error) => ({
    element: h(".empty", h("h1", "This page cannot be shown"), h("p.fault", error.message)),
  }));
  if (visit !== visits) return page.leave?.();
  showing = page;
  bindKeys(() => page.keys?.() ?? {});
  fill(document.querySelector("main"), page.element);
  page.shown?.();
}

addEventListener("hashchange", (event) =>
  mayLeave(showing) ? route() : history.replaceState(null, "", event.oldURL),
);
addEventListener("beforeunload", (event) => showing.unsaved && event.preventDefault());
addEventListener("unhandledrejection", (event) => toast(event.reason.message, "bad"));
document.querySelector("#help").onclick = showKeys;
document.querySelector("#reviewer").onclick = async () =>
  mayLeave(showing) && (await chooseReviewer()) && route();
showReviewer();
route();
