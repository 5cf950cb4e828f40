// A log that is dropped on the page goes to the server, which holds the only fold.

import { find } from "./dom.js";
import { notify } from "./notices.js";

async function open(file) {
  notify("drop", [`Reading ${file.name}`]);
  try {
    const answer = await fetch(`drop?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file });
    const { floor, error } = await answer.json();
    if (error) notify("drop", [error]);
    else location.assign(`?${new URLSearchParams({ floor })}`);
  } catch {
    notify("drop", [`${file.name} could not be sent. Drop one events.jsonl, while \`arena view\` is running.`]);
  }
}

export function acceptDrops({ served }) {
  const refuse = () => notify("drop", ["An exported page holds only its own floors. Open another log with `arena view`."]);
  const take = (file) => file && (served ? open(file) : refuse());
  find("#open-log").hidden = !served;
  find("#open-log input").onchange = (event) => take(event.target.files[0]);
  addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    document.body.classList.remove("dropping");
    take(event.dataTransfer.files[0]);
  });
}
