"""seglab"""
