// Sends the log-in form. It is the one script that needs no login, so it imports nothing.

const form = document.forms[0];
const refusal = /** @type {HTMLElement} */ (form.querySelector("[role=alert]"));

form.onsubmit = async (event) => {
  event.preventDefault();
  refusal.hidden = true;
  const body = JSON.stringify(Object.fromEntries(new FormData(form)));
  const request = { method: "POST", headers: { "content-type": "application/json" }, body };
  const response = await fetch("/api/v1/login", request).catch(() => undefined);
  // A reload keeps the address that was asked for.
  if (response?.ok) return location.pathname === "/" ? location.reload() : location.replace("/");
  const trouble = response ? `The server answered ${response.status}.` : "mirrorpond does not answer.";
  refusal.textContent = response?.status === 401 ? "The user or the password is wrong." : trouble;
  refusal.hidden = false;
  form.password.focus();
  return form.password.select();
};
