import { route } from './route.js';

export const SETTINGS_ROUTES = {
  reloadSettings: route('POST', '/v1/reload', 'admin', {
    summary: 'Has this scheduler, even a standby, read its settings, tokens and certificate again.',
    response: ({ z, list, time }) =>
      z.object({
        changed: list(z.string()).describe('The settings whose new value, or new file contents, took effect.'),
        needRestart: list(z.string()).describe('Those that keep their old values.'),
        tokens: z
          .object({ added: list(z.string()), removed: list(z.string()) })
          .optional()
          .describe('Each as NAME:ACCESS. One that was replaced is in both lists.'),
        certificate: z
          .object({ subject: z.string(), expiresAt: time, fingerprint: z.string() })
          .optional()
          .describe('The new one, if it changed.'),
      }),
    isLocal: true,
  }),
};
