import '../ui/theme.css';
import '../ui/controls.css';
import '../awake/awake.css';
import './visitor.css';
import { createRoot } from 'react-dom/client';
import { connect } from './live.ts';
import { Visitor } from './Visitor.tsx';

// While the sandbox sleeps, the app's frame is sent here. The page around it says what is going on.
if (window === top) {
  connect();
  createRoot(document.getElementById('root') as HTMLElement).render(<Visitor />);
}
