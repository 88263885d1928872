// The dialog that adds, renames and removes steps, and discards demonstrations. Undo takes each back.

import { byId, counted, html, keepChildren, openDialog, show } from "./dom.js";
import { sendFrom, state, watch } from "./link.js";

const edit = (fields) => sendFrom(byId("mending"), { verb: "edit", ...fields });

function demonstration({ number, steps }) {
  const discard = html("button", { "aria-label": `Discard demonstration ${number}` }, "Discard");
  discard.onclick = () => edit({ action: "discard", number });
  const title = html("b", {}, `No. ${number}, ${counted(steps.length, "step")}: `);
  return html("li", {}, html("span", {}, title, steps.join(" → ")), discard);
}

watch(["task"], () => {
  if (!state.task) return;
  keepChildren("chosen-step", state.task.steps, (steps) => steps.map((name) => new Option(name, name)));
  keepChildren("recent", state.task.recent, (recent) => recent.map(demonstration).reverse());
  show("finished", state.task.recent.length);
});

byId("mend").onclick = () => {
  for (const form of byId("mending").querySelectorAll("form")) form.reset();
  openDialog("mending");
};
byId("mending").onsubmit = (event) => event.preventDefault();
byId("add").onsubmit = () => edit({ action: "add", name: byId("new-step").value });
byId("change").onsubmit = ({ submitter }) =>
  edit({ action: submitter.value, name: byId("chosen-step").value, new_name: byId("new-name").value });
