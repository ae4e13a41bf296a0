import { setTimeout } from "node:timers/promises";

/** Runs `work` soon after a call, never two at once, and once more if it was called meanwhile. */
export function coalesced(milliseconds: number, work: () => unknown): () => void {
  let isWanted = false;
  let isBusy = false;
  return async () => {
    isWanted = true;
    if (isBusy) return;
    isBusy = true;
    try {
      while (isWanted) {
        await setTimeout(milliseconds);
        isWanted = false;
        await work();
      }
    } finally {
      isBusy = false;
    }
  };
}
