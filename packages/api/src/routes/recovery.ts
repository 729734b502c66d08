import type { Routes } from './route.js';

export const RECOVERY_ROUTES = {
  pauseLaunches: {
    method: 'POST',
    path: '/v1/launches/pause',
    needs: 'admin',
    summary: 'Pauses all launches. Running tasks stay.',
    response: ({ recovery }) => recovery,
  },
  resumeLaunches: {
    method: 'POST',
    path: '/v1/launches/resume',
    needs: 'admin',
    summary: 'Lets launches go on.',
    response: ({ recovery }) => recovery,
  },
  getRecovery: {
    method: 'GET',
    path: '/v1/recovery',
    needs: 'read',
    summary: 'Says what waits for an operator.',
    response: ({ recovery }) => recovery,
  },
  subscribeRestored: {
    method: 'POST',
    path: '/v1/recovery/subscribe',
    needs: 'admin',
    summary: 'Lets a restored store subscribe. It still launches and kills nothing.',
    response: ({ recovery }) => recovery,
  },
  confirmRecovery: {
    method: 'POST',
    path: '/v1/recovery/confirm',
    needs: 'admin',
    summary: 'Ends the hold on a restored store, and lets paused kills and replacements go ahead.',
    response: ({ recovery }) => recovery,
  },
  downloadBackup: {
    method: 'GET',
    path: '/v1/backup',
    needs: 'admin',
    summary: "Sends a backup of the store. It holds the jobs' secrets.",
    response: ({ z }) => z.string().describe('JSON Lines, compressed with gzip.'),
    contentType: 'application/octet-stream',
    isStream: true,
  },
} as const satisfies Routes;
