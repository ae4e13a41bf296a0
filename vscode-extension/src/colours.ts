// A prompt's colour, the same in the gutter and the side bar.

import type { Intent, Why } from "./protocol";

/** Middle tones, which stand out on light and on dark. */
export const COLOURS = ["#3d8bf2", "#e8872b", "#2fa866", "#c55bd1", "#1fa8b8", "#e5566d", "#a39a1e", "#8a76f0"];

/** Oldest first, so that a new prompt leaves the others their colours. */
export function coloured(why: Why): [Intent, colour: string][] {
  return Object.values(why.intents)
    .sort((a, b) => a.timestamp.localeCompare(b.timestamp))
    .map((intent, at) => [intent, COLOURS[at % COLOURS.length] as string]);
}
