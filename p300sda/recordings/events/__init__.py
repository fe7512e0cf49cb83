"""Step 3: markers and triggers become flashes, and flashes become letters."""
