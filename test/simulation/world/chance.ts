export { Random as Chance } from '@paceline/fake-master';
