// Posting a file. Unlike fetch, XMLHttpRequest reports how much of a body has been sent.
import { ApiError, refused, serverUrl, token } from "./api.js";

/** Resolves to the reply, with `isReplay`. `progress` gets the number of bytes sent. */
export async function postFile(path, file, key, { signal, progress }) {
  const call = new XMLHttpRequest();
  call.open("POST", serverUrl + path);
  call.responseType = "json";
  if (token()) call.setRequestHeader("Authorization", `Bearer ${token()}`);
  call.setRequestHeader("Idempotency-Key", key);
  // A browser's idea of the type is often wrong: Windows calls CSV an Excel file.
  call.setRequestHeader("Content-Type", "application/octet-stream");
  call.upload.onprogress = ({ loaded }) => progress(loaded);
  signal.throwIfAborted();
  signal.addEventListener("abort", () => call.abort());
  await new Promise((resolve) => Object.assign(call, { onloadend: resolve }).send(file));
  signal.throwIfAborted();
  const { status, response } = call;
  if (status === 200 && response)
    return { ...response, isReplay: call.getResponseHeader("Idempotent-Replay") !== null };
  const message = status > 200 ? `A proxy answered ${status} in place of Tarn.` : "No complete reply came from Tarn.";
  throw refused(new ApiError(response?.error?.code ? response.error : { code: "no_reply", message }, status));
}
