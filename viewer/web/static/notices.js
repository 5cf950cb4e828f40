// The strip of notices under the heading.

import { find, reconcile, sentence } from "./dom.js";

const bySender = new Map();

/** Replaces what `sender` said before. */
export function notify(sender, texts) {
  bySender.set(sender, texts);
  reconcile(find("#notices"), [...bySender.values()].flat(), String, sentence);
}
