// The page's script: it fetches the models, and starts the playground.
import { CHART_STYLE } from "../../../report/style.js";
import { CONTENTS, type Contents } from "../project.js";
import { Playground } from "./playground.js";
import { part } from "./prose.js";
import { notify } from "./status.js";

const style = new CSSStyleSheet();
style.replaceSync(CHART_STYLE);
document.adoptedStyleSheets = [style];

part("help").onclick = () => part<HTMLDialogElement>("guide").showModal();
part("close").onclick = () => part<HTMLDialogElement>("guide").close();
// These are not links, since the address's `#` belongs to a shared model.
for (const jump of document.querySelectorAll<HTMLElement>("[data-to]"))
  jump.onclick = () => {
    part(jump.dataset.to!).scrollIntoView();
    part(jump.dataset.to!).focus({ preventScroll: true });
  };

// A phone's keyboard covers the foot of the page, and the errors must stay above it.
for (const type of ["resize", "scroll"])
  visualViewport?.addEventListener(type, () => {
    const { height, offsetTop } = visualViewport!;
    const covered = Math.max(0, innerHeight - height - offsetTop);
    document.body.style.setProperty("--covered", `${covered}px`);
  });

if (location.protocol === "file:")
  notify(
    "A browser cannot run this page straight from the disk. Put its folder on a web site, or ask whoever sent it for a link.",
  );
else
  fetch(CONTENTS, { cache: "no-cache" })
    .then((response) => response.json())
    .then(
      (contents: Contents) => new Playground(contents).begin(),
      () => notify(`The page could not load ${CONTENTS}, which belongs in its folder.`),
    );
