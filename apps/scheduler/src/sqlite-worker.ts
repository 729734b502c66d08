export { default } from '@paceline/store/sqlite-worker';
