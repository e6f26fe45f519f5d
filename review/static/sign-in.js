// Trades the token for a cookie, so that it never stands in an address.
import { post } from "./api.js";

document.querySelector("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    const token = document.querySelector("#token").value.replace(/[^!-~]/g, "");
    await post("sign-in", {}, { Authorization: `Bearer ${token}` });
    location.reload();
  } catch (error) {
    document.querySelector(".fault").textContent = error.message;
  }
});
