// The page that asks for the token.
import { signIn } from "./api.js";

document.querySelector("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    await signIn(document.querySelector("#token").value);
    location.reload();
  } catch (error) {
    document.querySelector(".fault").textContent = error.message;
  }
});
