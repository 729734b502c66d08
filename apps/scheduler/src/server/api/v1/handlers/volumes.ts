import type { VOLUME_ROUTES } from '@paceline/api';
import type { Handlers } from '../rights.js';

export const volumeHandlers: Handlers<typeof VOLUME_ROUTES> = {
  listVolumes: ({ query }, { read }) => read((views) => views.volumes(query)),
  destroyVolume: ({ id, query }, { change }) => change((commands) => commands.destroyVolume(id, query)),
};
