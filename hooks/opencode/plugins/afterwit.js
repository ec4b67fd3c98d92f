// Written by `afterwit install`, which replaces it. `afterwit uninstall` removes it.
import { spawnSync } from "node:child_process"

const program = "afterwit"

export const Afterwit = async ({ client, directory }) => {
  const sessions = new Set()
  const hook = (command) => async (input, output) => {
    sessions.add(input.sessionID)
    try {
      const payload = JSON.stringify({ cwd: directory, argv: process.argv.slice(2), input, output })
      const options = { input: payload, encoding: "utf8", timeout: 10000, windowsHide: true }
      const reply = JSON.parse(spawnSync(program, [command, "--host", "opencode"], options).stdout || "{}")
      Object.assign(output ?? {}, reply.set)
      for (const [key, fields] of Object.entries(reply.merge ?? {})) Object.assign(output[key], fields)
      if (reply.systemMessage) client.tui.showToast({ body: { message: reply.systemMessage, variant: "info" } }).catch(() => {})
    } catch {} // A hook that throws would end the turn.
  }
  const events = { "session.created": hook("session-start"), "session.idle": hook("stop") }
  return {
    "chat.message": hook("user-prompt-submit"),
    "tool.execute.before": hook("pre-tool-use"),
    "tool.execute.after": hook("post-tool-use"),
    "experimental.session.compacting": hook("compact"),
    event: async ({ event: { type, properties } }) =>
      (properties?.part?.state?.status === "error" ? hook("post-tool-use") : events[type])?.(properties),
    dispose: () => Promise.all([...sessions].map((sessionID) => hook("session-end")({ sessionID }))),
  }
}
