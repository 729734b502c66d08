import type { SETTINGS_ROUTES } from '@paceline/api';
import { messageOf } from '@paceline/mesos/errors';
import { Problem } from '../../problems.js';
import type { Handlers } from '../rights.js';

export const settingsHandlers: Handlers<typeof SETTINGS_ROUTES> = {
  reloadSettings: (_request, { reload }) =>
    reload().catch((error: unknown) => {
      throw new Problem('reload-refused', messageOf(error));
    }),
};
