// A pasted picture goes to the visible drop zone, so that it takes the same path as an uploaded file.
document.addEventListener("paste", (event) => {
  const zone = [...document.querySelectorAll(".drop")].find((element) => element.offsetParent);
  const input = zone?.querySelector("input[type=file]");
  const typing = event.target.matches?.("textarea, input") && event.clipboardData.types.includes("text/plain");
  if (!input || typing || !event.clipboardData.files.length) return;
  event.preventDefault();
  input.files = event.clipboardData.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
});
