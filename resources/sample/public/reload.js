// Apart from app.js, so that saving the fix for a syntax error there still reloads the page.
new EventSource('/__reload').addEventListener('message', () => location.reload());
