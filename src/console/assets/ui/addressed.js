// Forms that are open while the address says so, as in `#/schedules?edit=nightly`.

import { amended, go } from "../router.js";
import { toastFailure } from "./toast.js";

/**
 * @param {import("../types.js").Place} place
 * @param {string} param
 */
export function addressedForm(place, param) {
  /** @type {string | null} */
  let followed = null;
  /** @type {HTMLDialogElement | undefined | void} */
  let dialog;
  let isOwnStep = false;
  const wanted = () => (place.signal.aborted ? null : place.params.get(param));
  const leave = () => (isOwnStep ? history.back() : go(amended({ [param]: "" }), { replace: true }));

  return {
    /** @param {string} value */
    open(value) {
      if (wanted() === value) return;
      [followed, isOwnStep] = [null, true];
      go(amended({ [param]: value }));
    },

    /**
     * Opens or closes it, if the address has changed.
     * @param {(value: string) => Promise<HTMLDialogElement | undefined>} show Gives none if there is nothing to edit.
     */
    async follow(show) {
      const value = wanted();
      if (value === followed) return;
      followed = value;
      dialog?.close();
      dialog = undefined;
      if (value === null) return;
      const own = (dialog = await show(value).catch(toastFailure));
      const closed = () => own === dialog && wanted() === value && leave();
      if (!own) closed();
      else if (wanted() === value) own.addEventListener("close", closed);
      else own.close();
    },
  };
}
